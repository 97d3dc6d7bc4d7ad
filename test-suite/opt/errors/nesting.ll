; Input that nests without end is refused, however it does so.
; RUN: split-file %s %t
; RUN: not opt %t/pointers.ll 2>&1 | FileCheck %s --check-prefix=DEEP
; RUN: not opt %t/tuples.ll 2>&1 | FileCheck %s --check-prefix=DEEP
; RUN: not opt %t/aliases.ll 2>&1 | FileCheck %s --check-prefix=ALIAS
; RUN: not opt %t/arguments.ll 2>&1 | FileCheck %s --check-prefix=CYCLE

; DEEP:  error: nesting is deeper than the limit of 200 levels
; ALIAS: error: type alias is longer than 1000 characters when spelt out
; CYCLE: arguments.ll:1:17: error: expected type

;--- pointers.ll
@g = external global i8
**********************************************************************
**********************************************************************
**********************************************************************
;--- tuples.ll
!0 =
!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{
!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{
!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{
!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{
!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{
!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{
;--- aliases.ll
%a0 = type i8
%a1 = type [1 x {%a0, %a0, %a0, %a0, %a0, %a0}]
%a2 = type [1 x {%a1, %a1, %a1, %a1, %a1, %a1}]
%a3 = type [1 x {%a2, %a2, %a2, %a2, %a2, %a2}]
%a4 = type [1 x {%a3, %a3, %a3, %a3, %a3, %a3}]
;--- arguments.ll
!0 = !DIArgList(!0)
