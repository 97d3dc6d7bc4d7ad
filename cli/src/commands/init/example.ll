; A compiler test is its own input, with the commands and patterns in comments.
; RUN: opt -passes=instsimplify -S %s | FileCheck %s

define i32 @add_zero(i32 %x) {
; CHECK-LABEL: @add_zero(
; CHECK-NEXT:    ret i32 %x
  %sum = add i32 %x, 0
  ret i32 %sum
}
