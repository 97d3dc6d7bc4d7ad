; RUN: not opt -no-such-option %s 2>&1 | FileCheck %s --check-prefixes=OPTION,LIST
; RUN: not opt -passes=dce,no-such-pass %s 2>&1 | FileCheck %s --check-prefixes=PASS,LIST
; RUN: not opt %s -passes 2>&1 | FileCheck %s --check-prefix=VALUE
; RUN: not opt %s -opt-bisect-limit=many 2>&1 | FileCheck %s --check-prefix=NUMBER
; RUN: not opt %s -dce -passes=dce 2>&1 | FileCheck %s --check-prefix=BOTH

; OPTION: Unknown command line argument '-no-such-option'
; PASS:   unknown pass name 'no-such-pass'
; LIST-NEXT: known passes: {{.*}}dce, {{.*}}verify
; VALUE:  for the --passes option: requires a value!
; NUMBER: for the --opt-bisect-limit option: 'many' is invalid!
; BOTH:   passes are given either with -passes= or as options, not both
