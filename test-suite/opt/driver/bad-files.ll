; RUN: not opt %t.absent 2>&1 | FileCheck %s --check-prefix=INPUT
; RUN: not opt %s -o %t.absent/out.ll 2>&1 | FileCheck %s --check-prefix=OUTPUT
; RUN: not opt %s %s 2>&1 | FileCheck %s --check-prefix=TWO

; INPUT:  opt: {{.*}}.absent: error: Could not open input file:
; OUTPUT: opt: {{.*}}out.ll: error: Could not write output:
; TWO:    opt: only one input can be given

; A failed run leaves an earlier output alone.
; RUN: echo precious > %t.out
; RUN: echo nonsense | not opt -o %t.out
; RUN: FileCheck %s --check-prefix=KEPT < %t.out
; KEPT: precious
