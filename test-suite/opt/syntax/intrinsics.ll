; An intrinsic gets its own attributes and its proper name, and needs no declaration.
; RUN: opt -S %s | FileCheck %s

; CHECK-LABEL: @uses(
; CHECK-NEXT:    call i8 @llvm.umax.i8(i8 %x, i8 1)
; CHECK-NEXT:    call <2 x i8> @llvm.umax.v2i8(<2 x i8> %v, <2 x i8> %v)
; CHECK-NEXT:    call i8 @llvm.ctlz.i8(i8 %x, i1 false)
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr align 4 %p, i8 %x, i64 8, i1 false)
define void @uses(i8 %x, <2 x i8> %v, ptr %p) {
  %scalar = call i8 @llvm.umax(i8 %x, i8 1)
  %vector = call <2 x i8> @llvm.umax(<2 x i8> %v, <2 x i8> %v)
  %zeros = call i8 @llvm.ctlz.i8(i8 %x)
  call void @llvm.memset.p0i8.i64(ptr %p, i8 %x, i64 8, i32 4, i1 false)
  ret void
}

; CHECK-DAG: declare i8 @llvm.umax.i8(i8, i8) #[[PURE:[0-9]+]]
; CHECK-DAG: declare i8 @llvm.ctlz.i8(i8, i1 immarg) #[[PURE]]
; CHECK-DAG: declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #[[WRITES:[0-9]+]]
; CHECK-DAG: attributes #[[PURE]] = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
; CHECK-DAG: attributes #[[WRITES]] = { nocallback nofree nounwind willreturn memory(argmem: write) }
declare i8 @llvm.ctlz.i8(i8) cold
declare void @llvm.memset.p0i8.i64(ptr, i8, i64, i32, i1)
