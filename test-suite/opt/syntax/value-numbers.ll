; Unnamed values and blocks are numbered afresh, without gaps.
; RUN: opt -S %s | FileCheck %s

; CHECK-LABEL: define i32 @gaps(i32 %0, i32 %named, i32 %1) {
; CHECK-NEXT:    %[[#SUM:]] = add i32 %0, %1
; CHECK-NEXT:    %[[#SUM+1]] = call i32 @gaps(i32 %[[#SUM]], i32 %named, i32 0)
; CHECK-NEXT:    br label %[[#SUM+2]]
; CHECK:       [[#SUM+2]]: ; preds = %2
; CHECK-NEXT:    %[[#SUM+3]] = mul i32 %[[#SUM]], 3
define i32 @gaps(i32, i32 %named, i32) {
  %10 = add i32 %0, %1
  call i32 @gaps(i32 %10, i32 %named, i32 0)
  br label %20
20:
  %30 = mul i32 %10, 3
  ret i32 %30
}
