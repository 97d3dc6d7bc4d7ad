; Every integer operation keeps its flags, which are printed in one order however they are written.
; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | opt -S | FileCheck %s

; CHECK-LABEL: define i32 @wrapping(i32 %a, i32 %b) {
; CHECK-NEXT:    [[SUM:%.*]] = add nuw nsw i32 %a, %b
; CHECK-NEXT:    [[DIFFERENCE:%.*]] = sub nsw i32 [[SUM]], 1
; CHECK-NEXT:    [[PRODUCT:%.*]] = mul i32 [[DIFFERENCE]], [[SUM]]
; CHECK-NEXT:    [[SHIFTED:%.*]] = shl nuw i32 [[PRODUCT]], 3
; CHECK-NEXT:    ret i32 [[SHIFTED]]
define i32 @wrapping(i32 %a, i32 %b) {
  %sum = add nsw nuw i32 %a, %b
  %difference = sub   nsw i32 %sum,1
  %product = mul i32 %difference, %sum
  %shifted = shl nuw i32 %product, 3
  ret i32 %shifted
}

; CHECK-LABEL: @other_flags(
; CHECK-NEXT:    sdiv exact i7 %a, -3
; CHECK-NEXT:    lshr exact i7 %quotient, 1
; CHECK-NEXT:    or disjoint i7 %half, -64
; CHECK-NEXT:    zext nneg i7 %tagged to i200
; CHECK-NEXT:    trunc nuw nsw i200 %wide to i9
define i9 @other_flags(i7 %a) {
  %quotient = sdiv exact i7 %a, -3
  %half = lshr exact i7 %quotient, 1
  %tagged = or disjoint i7 %half, 64
  %wide = zext nneg i7 %tagged to i200
  %narrow = trunc nsw nuw i200 %wide to i9
  ret i9 %narrow
}
