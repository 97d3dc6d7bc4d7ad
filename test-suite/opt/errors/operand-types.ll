; RUN: split-file %s %t
; RUN: not opt %t/use.ll 2>&1 | FileCheck %s --check-prefix=USE
; RUN: not opt %t/float.ll 2>&1 | FileCheck %s --check-prefix=FLOAT
; RUN: not opt %t/cast.ll 2>&1 | FileCheck %s --check-prefix=CAST
; RUN: not opt %t/select.ll 2>&1 | FileCheck %s --check-prefix=SELECT
; RUN: not opt %t/return.ll 2>&1 | FileCheck %s --check-prefix=RETURN

; USE:    use.ll:2:11: error: '%x' defined with type 'i8' but expected 'i16'
; FLOAT:  float.ll:2:3: error: invalid operands for add: 'float', 'float'
; CAST:   cast.ll:2:3: error: invalid cast opcode for cast from 'i16' to 'i8'
; SELECT: select.ll:2:3: error: invalid operands for select: '<2 x i1>', 'i8', 'i8'
; RETURN: return.ll:2:3: error: value doesn't match function result type 'i8'

;--- use.ll
define i16 @f(i8 %x) {
  ret i16 %x
}
;--- float.ll
define float @f(float %x) {
  %y = add float %x, %x
  ret float %y
}
;--- cast.ll
define i8 @f(i16 %x) {
  %y = zext i16 %x to i8
  ret i8 %y
}
;--- select.ll
define i8 @f(<2 x i1> %c) {
  %y = select <2 x i1> %c, i8 1, i8 2
  ret i8 %y
}
;--- return.ll
define i8 @f() {
  ret void
}
