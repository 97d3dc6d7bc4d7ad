; RUN: opt -S %s | FileCheck %s

; CHECK-LABEL: @counter(
; CHECK-NEXT:    [[OLD:%.*]] = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
; CHECK-NEXT:    cmpxchg weak ptr %p, i32 [[OLD]], i32 1 acq_rel monotonic, align 4
; CHECK-NEXT:    atomicrmw umax ptr %p, i64 9 seq_cst, align 8
; CHECK-NEXT:    fence syncscope("singlethread") release
; CHECK-NEXT:    store atomic i32 [[OLD]], ptr %p unordered, align 8
define void @counter(ptr %p) {
  %old = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  %pair = cmpxchg weak ptr %p, i32 %old, i32 1 acq_rel monotonic
  %most = atomicrmw umax ptr %p, i64 9 seq_cst
  fence syncscope("singlethread") release
  store atomic i32 %old, ptr %p unordered, align 8
  ret void
}
