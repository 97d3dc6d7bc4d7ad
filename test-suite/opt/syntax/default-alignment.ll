; A missing alignment comes from the data layout, and a missing layout from the triple.
; RUN: opt -S %s | FileCheck %s --check-prefixes=CHECK,DEFAULT
; RUN: opt -S %s -mtriple=x86_64-linux | FileCheck %s --check-prefixes=CHECK,X64
; RUN: opt -S %s -data-layout=p:16:16-i64:16 | FileCheck %s --check-prefixes=CHECK,SMALL

; CHECK-LABEL: @access(
; DEFAULT-NEXT:  %slot = alloca i64, align 8
; DEFAULT-NEXT:  load i64, ptr %p, align 4
; DEFAULT-NEXT:  store ptr %p, ptr %slot, align 8
; X64-NEXT:      %slot = alloca i64, align 8
; X64-NEXT:      load i64, ptr %p, align 8
; X64-NEXT:      store ptr %p, ptr %slot, align 8
; SMALL-NEXT:    %slot = alloca i64, align 2
; SMALL-NEXT:    load i64, ptr %p, align 2
; SMALL-NEXT:    store ptr %p, ptr %slot, align 2
; CHECK-NEXT:    load <3 x i32>, ptr %p, align 16
; CHECK-NEXT:    store volatile i64 %number, ptr %p, align 1
define void @access(ptr %p) {
  %slot = alloca i64
  %number = load i64, ptr %p
  store ptr %p, ptr %slot
  %vector = load <3 x i32>, ptr %p
  store volatile i64 %number, ptr %p, align 1
  ret void
}
