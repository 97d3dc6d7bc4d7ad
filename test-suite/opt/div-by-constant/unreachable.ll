; RUN: opt %s -S -passes=div-by-constant | FileCheck %s

; Unreachable code may be defined by itself.

; CHECK-LABEL: never:
; CHECK-NEXT: %own = udiv i8 %own, 1
; CHECK-NEXT: %b = sdiv i8 %b, 1
define i8 @f() {
  ret i8 0
never:
  %own = udiv i8 %own, 1
  %a = udiv i8 %b, 1
  %b = sdiv i8 %a, 1
  ret i8 %own
}
