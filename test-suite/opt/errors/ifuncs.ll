; RUN: split-file %s %t
; RUN: not opt %t/variable.ll 2>&1 | FileCheck %s --check-prefix=VARIABLE
; RUN: not opt %t/declared.ll 2>&1 | FileCheck %s --check-prefix=DECLARED
; RUN: not opt %t/integer.ll 2>&1 | FileCheck %s --check-prefix=INTEGER
; RUN: opt -disable-output %t/valid.ll

; VARIABLE: :1:1: error: IFunc must have a Function resolver
; DECLARED: :1:1: error: IFunc resolver must be a definition
; INTEGER: :1:1: error: IFunc resolver must return a pointer

;--- variable.ll
@a = ifunc void (), ptr @r
@r = global i8 0
;--- declared.ll
@a = ifunc void (), ptr @r
declare ptr @r()
;--- integer.ll
@a = ifunc void (), ptr @r
define i8 @r() {
  ret i8 0
}
;--- valid.ll
@a = ifunc void (), ptr @r
@r = alias ptr (), ptr @s
define ptr @s() {
  ret ptr null
}
