; Every way of asking for a pass runs it.
; RUN: opt -S %s -passes=dce | FileCheck %s
; RUN: opt -S %s --passes dce | FileCheck %s
; RUN: opt -S %s -p 'module(function(require<domtree>,dce),verify)' | FileCheck %s
; RUN: opt -S %s -dce -verify | FileCheck %s
; RUN: opt -S %s -passes=verify | FileCheck %s --check-prefixes=CHECK,IDLE
; RUN: opt -S %s | FileCheck %s --check-prefixes=CHECK,IDLE

; CHECK-LABEL: @f(
; IDLE-NEXT:     %dead = add
; CHECK-NEXT:    ret void
define void @f(i8 %x) {
  %dead = add i8 %x, 1
  ret void
}
