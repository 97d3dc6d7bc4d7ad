; A target's arithmetic is pure, but a name in the same family that may store is never taken to be.
; RUN: opt -S -passes=dce %s | FileCheck %s

declare <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8>, <16 x i8>)
declare void @llvm.x86.sse2.store.from.the.future(ptr, <16 x i8>)
declare i32 @llvm.x86.sse2.swap.from.the.future(ptr, i32)

; CHECK-LABEL: define void @f(
; CHECK-NEXT:    call void @llvm.x86.sse2.store.from.the.future(
; CHECK-NEXT:    call i32 @llvm.x86.sse2.swap.from.the.future(
; CHECK-NEXT:    ret void
define void @f(ptr %p, <16 x i8> %v) {
  %dead = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %v, <16 x i8> %v)
  call void @llvm.x86.sse2.store.from.the.future(ptr %p, <16 x i8> %v)
  %old = call i32 @llvm.x86.sse2.swap.from.the.future(ptr %p, i32 1)
  ret void
}
