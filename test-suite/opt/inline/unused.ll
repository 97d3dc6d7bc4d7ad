; RUN: opt -S -passes=inline < %s | FileCheck %s --implicit-check-not=define
; RUN: opt -S -passes=always-inline < %s | FileCheck %s --check-prefix=ASKED

; A local function goes once nothing mentions it.

; CHECK: define internal i8 @in_table(
; CHECK: define i8 @caller(
; CHECK-NEXT: ret i8 3

; ASKED-NOT: @asked
; ASKED: call i8 @small()

@table = global ptr @in_table

define internal i8 @in_table() {
  ret i8 0
}

define internal i8 @small() {
  ret i8 3
}

define internal void @asked() alwaysinline {
  ret void
}

define i8 @caller() {
  call void @asked()
  %r = call i8 @small()
  ret i8 %r
}
