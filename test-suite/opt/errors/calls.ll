; RUN: split-file %s %t
; RUN: not opt %t/count.ll 2>&1 | FileCheck %s --check-prefix=ARGUMENTS
; RUN: not opt %t/signature.ll 2>&1 | FileCheck %s --check-prefix=SIGNATURE
; RUN: not opt %t/immediate.ll 2>&1 | FileCheck %s --check-prefix=IMMEDIATE
; RUN: not opt %t/attribute.ll 2>&1 | FileCheck %s --check-prefix=ATTRIBUTE

; ARGUMENTS: :2:3: error: not enough parameters specified for call
; SIGNATURE: :2:3: error: Intrinsic has incorrect argument or return type!
; IMMEDIATE: :2:3: error: immarg operand has non-immediate parameter
; ATTRIBUTE: :1:14: error: Attribute 'nonnull' applied to incompatible type 'i8'!

;--- count.ll
define void @f(i8 %x) {
  call void (i8) @f()
  ret void
}
;--- signature.ll
define i8 @f(i8 %x) {
  %y = call i8 @llvm.smax.i8(i8 %x)
  ret i8 %y
}
;--- immediate.ll
define i8 @f(i8 %x, i1 %flag) {
  %y = call i8 @llvm.abs.i8(i8 %x, i1 %flag)
  ret i8 %y
}
;--- attribute.ll
declare void @f(i8 nonnull)
