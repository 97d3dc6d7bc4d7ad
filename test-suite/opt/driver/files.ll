; Input is a file, `-` or nothing; output is standard output unless `-o` names a file.
; RUN: opt -S %s | FileCheck %s -DNAME=%s
; RUN: opt -S - -o - < %s | FileCheck %s '-DNAME=<stdin>'
; RUN: opt < %s --S -o %t.separate | count 0
; RUN: FileCheck %s '-DNAME=<stdin>' < %t.separate
; RUN: opt -o=%t.attached %s
; RUN: FileCheck %s -DNAME=%s < %t.attached
; RUN: opt -disable-output %s | count 0

; CHECK:      ; ModuleID = '[[NAME]]'
; CHECK:      declare void @present()
declare void @present()
