; No pass touches an `optnone` function.
; RUN: opt -S -passes=dce %s | FileCheck %s

; CHECK-LABEL: @untouched(
; CHECK-NEXT:    %dead = add i8 %x, 1
define void @untouched(i8 %x) noinline optnone {
  %dead = add i8 %x, 1
  ret void
}

; CHECK-LABEL: @touched(
; CHECK-NEXT:    ret void
define void @touched(i8 %x) noinline {
  %dead = add i8 %x, 1
  ret void
}
