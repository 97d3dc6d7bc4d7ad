; RUN: opt -S -passes=dce %s | FileCheck %s

@fixed = constant i32 7

; CHECK-LABEL: @removable(
; CHECK-NEXT:    ret void
define void @removable(ptr %p) {
  %slot = alloca i32
  %plain = load i32, ptr %slot
  %unordered = load atomic i32, ptr %p unordered, align 4
  %of_constant = load atomic i32, ptr @fixed seq_cst, align 4
  ret void
}

; CHECK-LABEL: @observable(
; CHECK-NEXT:    load volatile i32, ptr %p
; CHECK-NEXT:    load atomic i32, ptr %p acquire
; CHECK-NEXT:    atomicrmw add ptr %p, i32 0 monotonic
; CHECK-NEXT:    fence seq_cst
; CHECK-NEXT:    store i32 0, ptr %p
define void @observable(ptr %p) {
  %volatile = load volatile i32, ptr %p
  %ordered = load atomic i32, ptr %p acquire, align 4
  %old = atomicrmw add ptr %p, i32 0 monotonic
  fence seq_cst
  store i32 0, ptr %p
  ret void
}
