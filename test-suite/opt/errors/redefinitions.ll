; RUN: split-file %s %t
; RUN: not opt %t/local.ll 2>&1 | FileCheck %s --check-prefix=LOCAL
; RUN: not opt %t/number.ll 2>&1 | FileCheck %s --check-prefix=NUMBER
; RUN: not opt %t/global.ll 2>&1 | FileCheck %s --check-prefix=GLOBAL
; RUN: not opt %t/void.ll 2>&1 | FileCheck %s --check-prefix=VOID

; LOCAL:  local.ll:2:3: error: multiple definition of local value named 'x'
; NUMBER: number.ll:2:3: error: value expected to be numbered '%2' or greater
; GLOBAL: global.ll:2:14: error: redefinition of global '@twice'
; VOID:   void.ll:2:3: error: instructions returning void cannot have a name

;--- local.ll
define i8 @f(i8 %x) {
  %x = add i8 1, 1
  ret i8 %x
}
;--- number.ll
define i8 @f(i8) {
  %1 = add i8 %0, 1
  ret i8 %1
}
;--- global.ll
@twice = global i8 0
declare void @twice()
;--- void.ll
define void @f() {
  %nothing = call void @f()
  ret void
}
