; RUN: opt -S %s | FileCheck %s --check-prefixes=CHECK,BEFORE
; RUN: opt -S -passes=dce %s | FileCheck %s --check-prefixes=CHECK,AFTER

; A dead instruction takes with it the operands that nothing else uses.
; CHECK-LABEL: @chain(
; CHECK-NEXT:    [[SHARED:%.*]] = add i32 %x, 1
; BEFORE-NEXT:   [[ONLY:%.*]] = mul i32 [[SHARED]], [[SHARED]]
; BEFORE-NEXT:   sdiv i32 [[ONLY]], %x
; CHECK-NEXT:    ret i32 [[SHARED]]
define i32 @chain(i32 %x) {
  %shared = add i32 %x, 1
  %only = mul i32 %shared, %shared
  %dead = sdiv i32 %only, %x
  ret i32 %shared
}

; The numbers close up over what has gone.
; CHECK-LABEL: @numbered(
; BEFORE:        %3 = xor i8 %0, 2
; AFTER-NEXT:    %2 = xor i8 %0, 2
; AFTER-NEXT:    ret i8 %2
define i8 @numbered(i8) {
  %2 = xor i8 %0, 1
  %3 = xor i8 %0, 2
  ret i8 %3
}
