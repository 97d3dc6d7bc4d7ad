; RUN: opt -passes=instcombine -print-rules -disable-output < %s 2>&1 | FileCheck %s

; Rules and built-in folds are listed in the order in which they fire.
; CHECK:      instcombine: order-operands in @scale: %product = mul i8 4, %x
; CHECK-NEXT: instcombine: mul-pow2 in @scale: %product = mul i8 %x, 4
; CHECK-NEXT: instcombine: add-zero in @scale: %sum = add i8 %product, 0
; CHECK-NOT:  {{.}}

define i8 @scale(i8 %x) {
  %product = mul i8 4, %x
  %sum = add i8 %product, 0
  ret i8 %sum
}
