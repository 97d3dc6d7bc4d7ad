; Passes and the interpreter believe these, so they must suit the value.
; RUN: split-file %s %t
; RUN: not opt %t/mistyped.ll 2>&1 | FileCheck %s --check-prefix=MISTYPED
; RUN: not opt %t/float.ll 2>&1 | FileCheck %s --check-prefix=FLOAT
; RUN: not opt %t/odd.ll 2>&1 | FileCheck %s --check-prefix=ODD
; RUN: not opt %t/none.ll 2>&1 | FileCheck %s --check-prefix=NONE
; RUN: not opt %t/equal.ll 2>&1 | FileCheck %s --check-prefix=EQUAL
; RUN: not opt %t/sum.ll 2>&1 | FileCheck %s --check-prefix=SUM
; RUN: not opt %t/nonnull.ll 2>&1 | FileCheck %s --check-prefix=NONNULL
; RUN: not opt %t/align.ll 2>&1 | FileCheck %s --check-prefix=ALIGN
; RUN: not opt %t/class.ll 2>&1 | FileCheck %s --check-prefix=CLASS
; RUN: not opt %t/intrinsic.ll 2>&1 | FileCheck %s --check-prefix=INTRINSIC

; MISTYPED: :2:3: error: Range types must match instruction type!
; FLOAT: :2:3: error: The limits of a range must be integers!
; ODD: :2:3: error: Unfinished range!
; NONE: :2:3: error: It should have at least one range!
; EQUAL: :2:3: error: Range must not be empty!
; SUM: :2:3: error: Ranges are only for loads, calls and invokes!
; NONNULL: :2:3: error: nonnull applies only to loads of pointers
; ALIGN: :2:3: error: align metadata must be one i64 that is a power of 2!
; CLASS: :1:14: error: Attribute 'nofpclass' applied to incompatible type 'i8'!
; INTRINSIC: :1:28: error: Attribute 'range' applied to incompatible type 'i32'!

;--- mistyped.ll
define void @f(ptr %p, i8 %x) {
  load i32, ptr %p, !range !{i8 0, i8 2}
  ret void
}
;--- float.ll
define void @f(ptr %p, i8 %x) {
  load float, ptr %p, !range !{float 0.0, float 1.0}
  ret void
}
;--- odd.ll
define void @f(ptr %p, i8 %x) {
  load i8, ptr %p, !range !{i8 0}
  ret void
}
;--- none.ll
define void @f(ptr %p, i8 %x) {
  load i8, ptr %p, !range !{}
  ret void
}
;--- equal.ll
define void @f(ptr %p, i8 %x) {
  load i8, ptr %p, !range !{i8 0, i8 0}
  ret void
}
;--- sum.ll
define void @f(ptr %p, i8 %x) {
  add i8 %x, 1, !range !{i8 0, i8 2}
  ret void
}
;--- nonnull.ll
define void @f(ptr %p, i8 %x) {
  load i8, ptr %p, !nonnull !{}
  ret void
}
;--- align.ll
define void @f(ptr %p, i8 %x) {
  load ptr, ptr %p, !align !{i64 3}
  ret void
}
;--- class.ll
declare void @f(i8 nofpclass(nan))
;--- intrinsic.ll
declare range(i8 0, 2) i32 @llvm.unknown()
