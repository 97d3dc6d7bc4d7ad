; RUN: split-file %s %t
; RUN: not opt %t/fallthrough.ll 2>&1 | FileCheck %s --check-prefix=FALLTHROUGH
; RUN: not opt %t/entry.ll 2>&1 | FileCheck %s --check-prefix=ENTRY
; RUN: not opt %t/condition.ll 2>&1 | FileCheck %s --check-prefix=CONDITION
; RUN: not opt %t/case.ll 2>&1 | FileCheck %s --check-prefix=CASE

; FALLTHROUGH: :3:1: error: expected instruction opcode
; ENTRY:       :3:3: error: Entry block to function must not have predecessors!
; CONDITION:   :2:3: error: branch condition must have 'i1' type
; CASE:        :2:3: error: duplicate case value in switch

;--- fallthrough.ll
define void @f() {
  %x = add i8 1, 1
next:
  ret void
}
;--- entry.ll
define void @f() {
entry:
  br label %entry
}
;--- condition.ll
define void @f(i8 %c) {
  br i8 %c, label %next, label %next
next:
  ret void
}
;--- case.ll
define void @f(i8 %c) {
  switch i8 %c, label %next [ i8 -1, label %next  i8 255, label %next ]
next:
  ret void
}
