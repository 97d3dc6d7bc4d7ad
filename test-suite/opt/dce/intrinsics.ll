; RUN: opt -S -passes=dce %s | FileCheck %s

; CHECK-LABEL: @says_nothing(
; CHECK-NEXT:    ret void
define void @says_nothing(i8 %x) {
  %slot = alloca i8
  %bits = call i8 @llvm.ctpop.i8(i8 %x)
  call void @llvm.assume(i1 true)
  call void @llvm.lifetime.start.p0(i64 1, ptr %slot)
  call void @llvm.lifetime.end.p0(i64 1, ptr %slot)
  ret void
}

; CHECK-LABEL: @says_something(
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i8
; CHECK-NEXT:    call void @llvm.assume(i1 %c)
; CHECK-NEXT:    call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(i64 1, ptr [[SLOT]])
; CHECK-NEXT:    store i8 0, ptr [[SLOT]]
define void @says_something(i1 %c, ptr %p) {
  %slot = alloca i8
  call void @llvm.assume(i1 %c)
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
  call void @llvm.lifetime.start.p0(i64 1, ptr %slot)
  store i8 0, ptr %slot
  ret void
}
