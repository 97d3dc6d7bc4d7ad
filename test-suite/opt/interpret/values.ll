; What the interpreter makes of poison, undef, floats, vectors and aggregates.
; RUN: opt %s -interpret-all | FileCheck %s --match-full-lines

; CHECK: @poison_by_lane() returns <3 x i8> <i8 poison, i8 2, i8 poison>
define <3 x i8> @poison_by_lane() {
  %r = add nsw <3 x i8> <i8 127, i8 1, i8 poison>, <i8 1, i8 1, i8 0>
  ret <3 x i8> %r
}

; CHECK-NEXT: @select_blocks_poison() returns i8 1
define i8 @select_blocks_poison() {
  %r = select i1 true, i8 1, i8 poison
  ret i8 %r
}

; CHECK-NEXT: @open_bits_are_masked_away() returns <2 x i8> <i8 0, i8 undef>
define <2 x i8> @open_bits_are_masked_away() {
  %frozen = freeze <2 x i8> poison
  %high = shl <2 x i8> %frozen, <i8 4, i8 4>
  %r = and <2 x i8> %high, <i8 15, i8 31>
  ret <2 x i8> %r
}

; CHECK-NEXT: @divide_by_zero() has undefined behaviour: a division by zero, by poison, or that overflows
define i8 @divide_by_zero() {
  %r = udiv i8 1, 0
  ret i8 %r
}

; CHECK-NEXT: @branch_on_poison() has undefined behaviour: poison decides a branch, a size or an assumption
define void @branch_on_poison() {
  br i1 poison, label %end, label %end
end:
  ret void
}

; CHECK-NEXT: @branch_on_frozen() is undecided: undef or freeze steers it
define void @branch_on_frozen() {
  %c = freeze i1 poison
  br i1 %c, label %end, label %end
end:
  ret void
}

; CHECK-NEXT: @floats() returns <3 x float> <float 0x3FD5555560000000, float nan, float 0xFFF0000000000000>
define <3 x float> @floats() {
  %r = fdiv <3 x float> <float 1.0, float 0.0, float 1.0>, <float 3.0, float 0.0, float -0.0>
  ret <3 x float> %r
}

; CHECK-NEXT: @aggregate() returns { i200, i1 } { i200 -2, i1 true }
define { i200, i1 } @aggregate() {
  %r = call { i200, i1 } @llvm.umul.with.overflow.i200(i200 -1, i200 2)
  ret { i200, i1 } %r
}

; CHECK-NEXT: @phis_swap_at_once() returns i8 2
define i8 @phis_swap_at_once() {
entry:
  br label %loop
loop:
  %a = phi i8 [ 1, %entry ], [ %b, %loop ]
  %b = phi i8 [ 2, %entry ], [ %a, %loop ]
  %n = phi i8 [ 3, %entry ], [ %left, %loop ]
  %left = sub i8 %n, 1
  switch i8 %left, label %loop [ i8 0, label %end ]
end:
  ret i8 %b
}

; CHECK-NEXT: @x86_pack_and_shift() returns <8 x i16> <i16 16383, i16 -16384, i16 2, i16 poison, i16 0, i16 0, i16 0, i16 0>
define <8 x i16> @x86_pack_and_shift() {
  %packed = call <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32> <i32 70000, i32 -70000, i32 5, i32 poison>, <4 x i32> zeroinitializer)
  %r = call <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16> %packed, i32 1)
  ret <8 x i16> %r
}

; CHECK-NEXT: @recursion() is undecided: it runs too long
define void @recursion() {
  call void @recursion()
  ret void
}

; CHECK-NEXT: @external() is not interpreted: it needs a call to @elsewhere
define void @external() {
  call void @elsewhere()
  ret void
}

; CHECK-NEXT: @x86_with_other_types() is not interpreted: it needs a call to @llvm.x86.sse2.psrli.d
define i32 @x86_with_other_types() {
  %v = call <4 x i32> @llvm.x86.sse2.psrli.d(<2 x i32> zeroinitializer, i32 1)
  %w = shufflevector <4 x i32> %v, <4 x i32> %v, <1 x i32> <i32 7>
  %r = bitcast <1 x i32> %w to i32
  ret i32 %r
}

; CHECK-NEXT: @phi_at_the_entry() is not interpreted: it needs a phi without inputs
define i8 @phi_at_the_entry() {
  %c = phi i1
  %r = select i1 %c, i8 1, i8 2
  ret i8 %r
}

; CHECK-NEXT: @marker_with_a_result() is not interpreted: it needs llvm.donothing
define i8 @marker_with_a_result() {
  %c = call i1 @llvm.donothing()
  %r = select i1 %c, i8 1, i8 2
  ret i8 %r
}

declare void @elsewhere()
declare <4 x i32> @llvm.x86.sse2.psrli.d(<2 x i32>, i32)
declare { i200, i1 } @llvm.umul.with.overflow.i200(i200, i200)
declare <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32>, <4 x i32>)
declare <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16>, i32)
