; RUN: split-file %s %t
; RUN: not opt %t/order.ll 2>&1 | FileCheck %s -DLINE=2
; RUN: not opt %t/branch.ll 2>&1 | FileCheck %s -DLINE=7
; RUN: not opt %t/invoke.ll 2>&1 | FileCheck %s -DLINE=7
; RUN: not opt %t/self.ll 2>&1 | FileCheck %s --check-prefix=SELF
; RUN: opt -S %t/unreachable.ll | FileCheck %s --check-prefix=UNREACHABLE

; CHECK: .ll:[[LINE]]:3: error: Instruction does not dominate all uses!
; SELF: self.ll:2:3: error: Only PHI nodes may reference their own value!
; UNREACHABLE: %x = add i8 %x, 1

;--- order.ll
define i8 @f() {
  %first = add i8 %second, 1
  %second = add i8 1, 1
  ret i8 %first
}
;--- branch.ll
define i8 @f(i1 %c) {
  br i1 %c, label %then, label %join
then:
  %sometimes = add i8 1, 1
  br label %join
join:
  ret i8 %sometimes
}
;--- invoke.ll
define i8 @f() personality ptr @f {
  %result = invoke i8 @f() to label %fine unwind label %caught
fine:
  ret i8 %result
caught:
  %thrown = landingpad i8 cleanup
  ret i8 %result
}
;--- self.ll
define i8 @f() {
  %x = add i8 %x, 1
  ret i8 %x
}
;--- unreachable.ll
define i8 @f() {
  ret i8 0
never:
  %x = add i8 %x, 1
  ret i8 %x
}
