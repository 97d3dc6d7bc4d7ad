; RUN: opt -S < %s | FileCheck %s --check-prefix=OLD
; RUN: opt -S -llvm-version=22 < %s | FileCheck %s --check-prefix=NEW
; RUN: not opt -llvm-version=7 < %s 2>&1 | FileCheck %s --check-prefix=BAD

; BAD: for the --llvm-version option: '7' is invalid!

; OLD: define <2 x i8> @f(ptr nocapture %p, <2 x i1> %mask)
; OLD: call void @llvm.lifetime.start.p0(i64 1, ptr %slot)
; OLD: call void @llvm.lifetime.start.p0(i64 1, ptr %p)
; OLD: @llvm.masked.load.v2i8.p0(ptr %p, i32 2, <2 x i1> %mask, <2 x i8> <i8 1, i8 1>)
; OLD: declare i8 @llvm.scmp.i8.i8(i8, i8)

; NEW:      define <2 x i8> @f(ptr captures(none) %p, <2 x i1> %mask)
; NEW:      call void @llvm.lifetime.start.p0(ptr %slot)
; NEW-NEXT: @llvm.masked.load.v2i8.p0(ptr align 2 %p, <2 x i1> %mask, <2 x i8> splat (i8 1))
; NEW:      Function Attrs: nocallback nocreateundeforpoison nofree
; NEW-NEXT: declare range(i8 -1, 2) i8 @llvm.scmp.i8.i8(i8, i8)
define <2 x i8> @f(ptr nocapture %p, <2 x i1> %mask) {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0(i64 1, ptr %slot)
  call void @llvm.lifetime.start.p0(i64 1, ptr %p)
  %r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 2, <2 x i1> %mask, <2 x i8> <i8 1, i8 1>)
  ret <2 x i8> %r
}

declare i8 @llvm.scmp.i8.i8(i8, i8)
