; RUN: split-file %s %t
; RUN: not opt %t/implicit.ll 2>&1 | FileCheck %s --check-prefix=IMPLICIT
; RUN: not opt %t/named.ll 2>&1 | FileCheck %s --check-prefix=NAMED
; RUN: not opt %t/twice.ll 2>&1 | FileCheck %s --check-prefix=TWICE
; RUN: not opt %t/declared.ll 2>&1 | FileCheck %s --check-prefix=DECLARED
; RUN: opt -disable-output %t/valid.ll

; IMPLICIT: :1:19: error: use of undefined comdat '$a'
; NAMED: :1:26: error: use of undefined comdat '$b'
; TWICE: :2:1: error: redefinition of comdat '$a'
; DECLARED: :2:1: error: Declaration may not be in a Comdat!

;--- implicit.ll
@a = global i8 0, comdat
;--- named.ll
@a = global i8 0, comdat($b)
;--- twice.ll
$a = comdat any
$a = comdat any
;--- declared.ll
$a = comdat any
@a = external global i8, comdat
;--- valid.ll
@"a b" = global i8 0, comdat
$"a\20b" = comdat any
