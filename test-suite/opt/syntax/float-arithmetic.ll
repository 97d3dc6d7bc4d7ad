; RUN: opt -S %s | FileCheck %s

; All seven fast-math flags together are spelt `fast`.
; CHECK-LABEL: @flags(
; CHECK-NEXT:    [[A:%.*]] = fadd fast float %x, %y
; CHECK-NEXT:    [[B:%.*]] = fmul nnan nsz float [[A]], 2.500000e-01
; CHECK-NEXT:    [[C:%.*]] = fneg reassoc afn float [[B]]
; CHECK-NEXT:    [[LESS:%.*]] = fcmp ninf ult float [[C]], %x
; CHECK-NEXT:    [[D:%.*]] = select nsz i1 [[LESS]], float [[C]], float %x
; CHECK-NEXT:    fpext float [[D]] to double
define double @flags(float %x, float %y) {
  %a = fadd afn contract arcp nsz ninf nnan reassoc float %x, %y
  %b = fmul nsz nnan float %a, 0.25
  %c = fneg afn reassoc float %b
  %less = fcmp ninf ult float %c, %x
  %d = select nsz i1 %less, float %c, float %x
  %e = fpext float %d to double
  ret double %e
}
