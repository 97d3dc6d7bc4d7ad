; A float is printed in decimal only if six digits give it back exactly.
; RUN: opt -S < %s | FileCheck --match-full-lines %s

; CHECK:      @tenth = global double 1.000000e-01
; CHECK-NEXT: @third = global double 0x3FD5555555555555
; CHECK-NEXT: @one = global float 1.000000e+00
; CHECK-NEXT: @float_tenth = global float 0x3FB99999A0000000
; CHECK-NEXT: @minus_zero = global double -0.000000e+00
; CHECK-NEXT: @signalling = global float 0x7FF0000020000000
; CHECK-NEXT: @half = global half 0xH3E00
; CHECK-NEXT: @brain = global bfloat 0xR4000
; CHECK-NEXT: @extended = global x86_fp80 0xK3FFF8000000000000000
; CHECK-NEXT: @quad = global fp128 0xL00000000000000013FFF000000000000
@tenth = global double 0.1
@third = global double 0.33333333333333331
@one = global float 0x3FF0000000000000
@float_tenth = global float 0x3FB99999A0000000
@minus_zero = global double -0.0
@signalling = global float 0x7FF0000020000000
@half = global half 1.5
@brain = global bfloat 2.0
@extended = global x86_fp80 0xK3FFF8000000000000000
@quad = global fp128 0xL00000000000000013FFF000000000000
