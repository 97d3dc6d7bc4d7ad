; RUN: opt -interpret-all < %s | FileCheck %s

; CHECK: @signs_differ() returns i1 poison
define i1 @signs_differ() {
  %r = icmp samesign ult i8 1, -1
  ret i1 %r
}

; CHECK: @signs_agree() returns i1 true
define i1 @signs_agree() {
  %r = icmp samesign ult i8 -2, -1
  ret i1 %r
}

; CHECK: @distance() returns i64 3
define i64 @distance() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  %last = getelementptr i8, ptr %slot, i64 3
  %from = ptrtoaddr ptr %slot to i64
  %to = ptrtoaddr ptr %last to i64
  %r = sub i64 %to, %from
  ret i64 %r
}

; CHECK: @too_large() returns float poison
define float @too_large() {
  %r = fptrunc ninf double 1.0e300 to float
  ret float %r
}

; CHECK: @captured(ptr arg0{{.*}}) has undefined behaviour: a pointer that may not be captured is returned
define ptr @captured(ptr captures(address) %p) {
  ret ptr %p
}
