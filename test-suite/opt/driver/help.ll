; RUN: opt --help | FileCheck %s --check-prefix=HELP
; RUN: opt -print-passes | FileCheck %s --check-prefix=PASSES --match-full-lines

; HELP:     Usage: alight opt
; HELP-DAG: -passes=PIPELINE
; HELP-DAG: -opt-bisect-limit=N
; HELP:     Passes, also as -NAME: {{.*}}dce

; PASSES: dce
; PASSES: verify
