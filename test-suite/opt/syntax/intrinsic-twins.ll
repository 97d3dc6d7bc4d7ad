; Two old declarations that come to mean the same intrinsic become one.
; RUN: opt -S %s | FileCheck %s --implicit-check-not=p0i8

; CHECK-COUNT-2: call void @llvm.memset.p0.i64(ptr align 4 %p, i8 0, i64 8, i1 false)
define void @f(ptr %p) {
  call void @llvm.memset.p0i8.i64(ptr %p, i8 0, i64 8, i32 4, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i32 4, i1 false)
  ret void
}

; CHECK:     declare void @llvm.memset.p0.i64(
; CHECK-NOT: declare
declare void @llvm.memset.p0i8.i64(ptr, i8, i64, i32, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i32, i1)
