; RUN: split-file %s %t
; RUN: not opt %t/exponent.ll 2>&1 | FileCheck %s
; RUN: not opt %t/class.ll 2>&1 | FileCheck %s
; RUN: not opt %t/order.ll 2>&1 | FileCheck %s
; RUN: not opt %t/mask.ll 2>&1 | FileCheck %s
; RUN: not opt %t/address.ll 2>&1 | FileCheck %s
; RUN: not opt %t/narrow.ll 2>&1 | FileCheck %s
; RUN: not opt %t/variadic.ll 2>&1 | FileCheck %s

; CHECK: :2:3: error: Intrinsic has incorrect argument or return type!

;--- exponent.ll
define void @f(<4 x float> %x, <2 x i32> %e) {
  call <4 x float> @llvm.ldexp(<4 x float> %x, <2 x i32> %e)
  ret void
}
;--- class.ll
define void @f(float %x) {
  call i32 @llvm.is.fpclass(float %x, i32 3)
  ret void
}
;--- order.ll
define void @f(<2 x i8> %x) {
  call i8 @llvm.scmp(<2 x i8> %x, <2 x i8> %x)
  ret void
}
;--- mask.ll
define void @f(ptr %p, <4 x i1> %mask) {
  call <2 x i8> @llvm.masked.load(ptr %p, i32 1, <4 x i1> %mask, <2 x i8> poison)
  ret void
}
;--- address.ll
define void @f(float %x) {
  call float @llvm.ptrmask(float %x, i64 1)
  ret void
}
;--- narrow.ll
define void @f(ptr %p, i8 %x) {
  call i1 @llvm.scmp(i8 %x, i8 0)
  ret void
}
;--- variadic.ll
define void @f(ptr %p, i8 %x) {
  call i8 (i8, ...) @llvm.ctpop(i8 %x, i8 0)
  ret void
}
