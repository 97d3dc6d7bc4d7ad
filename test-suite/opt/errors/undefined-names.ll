; RUN: split-file %s %t
; RUN: not opt %t/local.ll 2>&1 | FileCheck %s --check-prefix=LOCAL
; RUN: not opt %t/label.ll 2>&1 | FileCheck %s --check-prefix=LABEL
; RUN: not opt %t/global.ll 2>&1 | FileCheck %s --check-prefix=GLOBAL
; RUN: not opt %t/type.ll 2>&1 | FileCheck %s --check-prefix=TYPE
; RUN: not opt %t/node.ll 2>&1 | FileCheck %s --check-prefix=NODE

; LOCAL:  local.ll:2:10: error: use of undefined value '%missing'
; LABEL:  label.ll:2:12: error: use of undefined value '%nowhere'
; GLOBAL: global.ll:1:17: error: use of undefined value '@missing'
; TYPE:   type.ll:1:17: error: use of undefined type '%missing'
; NODE:   node.ll:1:11: error: use of undefined metadata '!3'

;--- local.ll
define i8 @f() {
  ret i8 %missing
}
;--- label.ll
define void @f() {
  br label %nowhere
}
;--- global.ll
@g = global ptr @missing
;--- type.ll
declare void @f(%missing)
;--- node.ll
!list = !{!3}
