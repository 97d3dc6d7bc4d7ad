; RUN: split-file %s %t
; RUN: not opt %t/pointer.ll 2>&1 | FileCheck %s --check-prefix=POINTER
; RUN: not opt %t/alignment.ll 2>&1 | FileCheck %s --check-prefix=ALIGNMENT
; RUN: not opt %t/field.ll 2>&1 | FileCheck %s --check-prefix=FIELD
; RUN: not opt %t/opaque.ll 2>&1 | FileCheck %s --check-prefix=OPAQUE
; RUN: not opt %t/aligned.ll 2>&1 | FileCheck %s --check-prefix=OPAQUE
; RUN: not opt %t/label.ll 2>&1 | FileCheck %s --check-prefix=YIELD
; RUN: not opt %t/ordering.ll 2>&1 | FileCheck %s --check-prefix=ORDERING
; RUN: not opt %t/failure.ll 2>&1 | FileCheck %s --check-prefix=FAILURE

; POINTER:   :2:3: error: store operand must be a pointer
; ALIGNMENT: :2:29: error: alignment is not a power of two
; FIELD:     :2:22: error: invalid getelementptr indices
; OPAQUE:    :3:15: error: type '%hidden' has no size
; YIELD:     :2:3: error: an instruction cannot yield a label or metadata
; ORDERING:  :2:3: error: atomic load cannot be release
; FAILURE:   :2:3: error: invalid cmpxchg failure ordering

;--- pointer.ll
define void @f(i64 %address) {
  store i8 0, i64 %address
  ret void
}
;--- alignment.ll
define void @f(ptr %p) {
  store i8 0, ptr %p, align 3
  ret void
}
;--- field.ll
define void @f(ptr %p) {
  %q = getelementptr { i8, i8 }, ptr %p, i64 0, i32 2
  ret void
}
;--- opaque.ll
%hidden = type opaque
define void @f() {
  %p = alloca %hidden
  ret void
}
;--- ordering.ll
define void @f(ptr %p) {
  %x = load atomic i8, ptr %p release, align 1
  ret void
}
;--- aligned.ll
; The size is asked for at the end of the file.
define void @f() {
  %p = alloca %hidden, align 4
  ret void
}
%hidden = type opaque
;--- label.ll
define void @f(ptr %p) {
  %target = va_arg ptr %p, label
  br i1 true, label %target, label %target
}
;--- failure.ll
define void @f(ptr %p, i8 %x) {
  cmpxchg ptr %p, i8 0, i8 %x seq_cst release
  ret void
}
