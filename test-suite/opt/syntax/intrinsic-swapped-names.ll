; Each overload gets its proper name, even one that another overload was declared under.
; RUN: opt -S %s | FileCheck %s --implicit-check-not=renamed

; CHECK:      call i32 @llvm.ctpop.i32(i32 %a)
; CHECK-NEXT: call i64 @llvm.ctpop.i64(i64 %b)
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
; CHECK-NEXT: call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 8, i1 false)
define void @f(i32 %a, i64 %b, ptr %p) {
  call i32 @llvm.ctpop.i64(i32 %a)
  call i64 @llvm.ctpop.i32(i64 %b)
  call void @llvm.memset.p0i8.i64(ptr %p, i8 0, i64 8, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i32 8, i1 false)
  ret void
}

declare i32 @llvm.ctpop.i64(i32)
declare i64 @llvm.ctpop.i32(i64)
declare void @llvm.memset.p0i8.i64(ptr, i8, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i32, i1)
