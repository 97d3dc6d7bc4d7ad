; RUN: opt -S %s | FileCheck %s

; With an alignment given, a struct may be defined after its use.

; CHECK: %late = type { i32 }
; CHECK: %slot = alloca [2 x %late], align 4
; CHECK-NEXT: %value = load %late, ptr %p, align 4
; CHECK-NEXT: store %late %value, ptr %slot, align 4
define void @f(ptr %p) {
  %slot = alloca [2 x %late], align 4
  %value = load %late, ptr %p, align 4
  store %late %value, ptr %slot, align 4
  ret void
}

%late = type { i32 }
