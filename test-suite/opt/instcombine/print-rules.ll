; RUN: opt -passes=instcombine -print-rules -disable-output < %s 2>&1 | FileCheck %s

; Rules and built-in folds are listed in the order in which they fire.
; CHECK:      order-operands: @scale: {{.*}}%product
; CHECK-NEXT: mul-pow2: @scale: {{.*}}%product
; CHECK-NEXT: add-zero: @scale: {{.*}}%sum
; CHECK-NOT:  {{.}}

define i8 @scale(i8 %x) {
  %product = mul i8 4, %x
  %sum = add i8 %product, 0
  ret i8 %sum
}
