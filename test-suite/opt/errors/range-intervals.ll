; RUN: split-file %s %t
; RUN: not opt %t/overlap.ll 2>&1 | FileCheck %s --check-prefix=OVERLAP
; RUN: not opt %t/touch.ll 2>&1 | FileCheck %s --check-prefix=TOUCH
; RUN: not opt %t/order.ll 2>&1 | FileCheck %s --check-prefix=ORDER
; RUN: not opt %t/wrap.ll 2>&1 | FileCheck %s --check-prefix=WRAP
; RUN: opt -disable-output %t/valid.ll

; OVERLAP: :2:3: error: Intervals are overlapping
; TOUCH: :2:3: error: Intervals are contiguous
; ORDER: :2:3: error: Intervals are not in order
; WRAP: :2:3: error: Intervals are overlapping

;--- overlap.ll
define void @f(ptr %p) {
  load i8, ptr %p, !range !{i8 0, i8 5, i8 4, i8 9}
  ret void
}
;--- touch.ll
define void @f(ptr %p) {
  load i8, ptr %p, !range !{i8 0, i8 5, i8 5, i8 9}
  ret void
}
;--- order.ll
define void @f(ptr %p) {
  load i8, ptr %p, !range !{i8 0, i8 5, i8 -9, i8 -5}
  ret void
}
;--- wrap.ll
define void @f(ptr %p) {
  load i8, ptr %p, !range !{i8 0, i8 5, i8 10, i8 20, i8 30, i8 1}
  ret void
}
;--- valid.ll
define void @f(ptr %p) {
  load i8, ptr %p, !range !{i8 -9, i8 -5, i8 0, i8 5, i8 30, i8 -10}
  ret void
}
