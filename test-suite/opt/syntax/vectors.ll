; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | opt -S | FileCheck %s

; CHECK-LABEL: @constants(
; CHECK-NEXT:    add <4 x i8> %v, <i8 7, i8 7, i8 7, i8 7>
; CHECK-NEXT:    or <4 x i8> %a, zeroinitializer
; CHECK-NEXT:    and <4 x i8> %b, <i8 1, i8 poison, i8 undef, i8 -1>
; CHECK-NEXT:    xor <4 x i8> %c, poison
define <4 x i8> @constants(<4 x i8> %v) {
  %a = add <4 x i8> %v, splat (i8 7)
  %b = or <4 x i8> %a, <i8 0, i8 0, i8 0, i8 0>
  %c = and <4 x i8> %b, <i8 1, i8 poison, i8 undef, i8 255>
  %d = xor <4 x i8> %c, <i8 poison, i8 poison, i8 poison, i8 poison>
  ret <4 x i8> %d
}

; CHECK-LABEL: @lanes(
; CHECK-NEXT:    [[LANE:%.*]] = extractelement <2 x i32> %v, i64 1
; CHECK-NEXT:    [[ONE:%.*]] = insertelement <2 x i32> poison, i32 [[LANE]], i32 0
; CHECK-NEXT:    [[BOTH:%.*]] = shufflevector <2 x i32> [[ONE]], <2 x i32> poison, <2 x i32> zeroinitializer
; CHECK-NEXT:    shufflevector <2 x i32> [[BOTH]], <2 x i32> %v, <3 x i32> <i32 3, i32 poison, i32 0>
define <3 x i32> @lanes(<2 x i32> %v) {
  %lane = extractelement <2 x i32> %v, i64 1
  %one = insertelement <2 x i32> poison, i32 %lane, i32 0
  %both = shufflevector <2 x i32> %one, <2 x i32> poison, <2 x i32> <i32 0, i32 0>
  %mixed = shufflevector <2 x i32> %both, <2 x i32> %v, <3 x i32> <i32 3, i32 undef, i32 0>
  ret <3 x i32> %mixed
}

; CHECK-LABEL: @scalable(
; CHECK-NEXT:    ret [[TYPE:<vscale x 2 x i16>]] shufflevector ([[TYPE]] insertelement ([[TYPE]] poison, i16 5, i64 0), [[TYPE]] poison, <vscale x 2 x i32> zeroinitializer)
define <vscale x 2 x i16> @scalable() {
  ret <vscale x 2 x i16> splat (i16 5)
}
