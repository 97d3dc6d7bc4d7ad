; RUN: opt -S -passes=instcombine -check-refinement < %s | FileCheck %s

; An attribute on an argument is a promise about that value. It can make the result poison, and it
; need not hold of another value.

target triple = "x86_64"

; CHECK-LABEL: @freeze_stays(
; CHECK-NEXT: [[C:%.*]] = call i8 @llvm.bitreverse.i8(i8 range(i8 0, 4) %x)
; CHECK-NEXT: freeze i8 [[C]]
define i8 @freeze_stays(i8 noundef %x) {
  %c = call i8 @llvm.bitreverse.i8(i8 range(i8 0, 4) %x)
  %r = freeze i8 %c
  ret i8 %r
}

; CHECK-LABEL: @freeze_is_not_pushed_in(
; CHECK-NEXT: [[C:%.*]] = call i8 @llvm.bitreverse.i8(i8 range(i8 0, 4) %x)
; CHECK-NEXT: freeze i8 [[C]]
define i8 @freeze_is_not_pushed_in(i8 %x) {
  %c = call i8 @llvm.bitreverse.i8(i8 range(i8 0, 4) %x)
  %r = freeze i8 %c
  ret i8 %r
}

; CHECK-LABEL: @promised_sign_stays(
; CHECK-NEXT: [[N:%.*]] = fneg float %x
; CHECK-NEXT: call float @llvm.fabs.f32(float nofpclass(pnorm) [[N]])
define float @promised_sign_stays(float %x) {
  %n = fneg float %x
  %r = call float @llvm.fabs.f32(float nofpclass(pnorm) %n)
  ret float %r
}

; CHECK-LABEL: @unused_selectors_stay_defined(
; CHECK-NEXT: insertelement <16 x i8> <i8 poison, i8 0, i8 0,
define i8 @unused_selectors_stay_defined(<16 x i8> %x, i8 %first) {
  %selectors = insertelement <16 x i8> zeroinitializer, i8 %first, i64 0
  %v = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %x, <16 x i8> noundef %selectors)
  %r = extractelement <16 x i8> %v, i64 0
  ret i8 %r
}

declare <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8>, <16 x i8>)
