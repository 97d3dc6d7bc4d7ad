; Integers are cut to their width and printed as signed decimals.
; RUN: opt -S < %s | FileCheck --match-full-lines %s

; CHECK:      @bit = global i1 true
; CHECK-NEXT: @byte = global i8 -1
; CHECK-NEXT: @wrapped = global i8 44
; CHECK-NEXT: @hex = global i16 255
; CHECK-NEXT: @top = global i64 -9223372036854775808
; CHECK-NEXT: @wide = global i128 18446744073709551616
; CHECK-NEXT: @wider = global i256 -340282366920938463463374607431768211457
; CHECK-NEXT: @zero = global i32 0
@bit = global i1 1
@byte = global i8 255
@wrapped = global i8 300
@hex = global i16 u0xFF
@top = global i64 9223372036854775808
@wide = global i128 18446744073709551616
@wider = global i256 -340282366920938463463374607431768211457
@zero = global i32 zeroinitializer
