; Memory in the interpreter, in both byte orders.
; RUN: opt %s -interpret-all -data-layout=e | FileCheck %s --check-prefixes=CHECK,LITTLE
; RUN: opt %s -interpret-all -data-layout=E | FileCheck %s --check-prefixes=CHECK,BIG
; RUN: not opt %s -interpret=absent 2>&1 | FileCheck %s --check-prefix=ABSENT
; ABSENT: no function @absent is defined

@table = constant { i8, [2 x i16] } { i8 1, [2 x i16] [i16 2, i16 772] }
@link = global ptr getelementptr (i8, ptr @table, i64 4)

; LITTLE: @through_two_globals() returns i8 4
; BIG: @through_two_globals() returns i8 3
define i8 @through_two_globals() {
  %p = load ptr, ptr @link
  %r = load i8, ptr %p
  ret i8 %r
}

; CHECK-NEXT: @bytes_keep_their_state() returns <4 x i8> <i8 7, i8 poison, i8 undef, i8 undef>
define <4 x i8> @bytes_keep_their_state() {
  %from = alloca i32
  %to = alloca i32
  store <2 x i8> <i8 7, i8 poison>, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  %r = load <4 x i8>, ptr %to
  ret <4 x i8> %r
}

; CHECK-NEXT: @inbounds_ends_one_past() returns <2 x ptr> <ptr @table+6, ptr poison>
define <2 x ptr> @inbounds_ends_one_past() {
  %r = getelementptr inbounds i8, ptr @table, <2 x i64> <i64 6, i64 7>
  ret <2 x ptr> %r
}

; CHECK-NEXT: @overrun() has undefined behaviour: an access past the end of an object
define i32 @overrun() {
  %p = alloca i16, align 4
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-NEXT: @misaligned() has undefined behaviour: a misaligned access
define void @misaligned() {
  %p = alloca i64, align 4
  store i64 0, ptr %p, align 8
  ret void
}

; CHECK-NEXT: @write_to_constant() has undefined behaviour: a write to read-only memory
define void @write_to_constant() {
  store i8 0, ptr @table
  ret void
}

; CHECK-NEXT: @local() returns ptr stack+0
define ptr @local() {
  %p = alloca i8
  ret ptr %p
}

; CHECK-NEXT: @dangling() has undefined behaviour: an access to an object outside its lifetime
define i8 @dangling() {
  %p = call ptr @local()
  %r = load i8, ptr %p
  ret i8 %r
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
