; RUN: opt -disable-output -passes=dce -print-after-all %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=AFTER --implicit-check-not=Before
; RUN: opt -disable-output -passes=dce -print-before-all -print-after-all %s 2>&1 \
; RUN:   | FileCheck %s --check-prefixes=BEFORE,AFTER
; RUN: opt -disable-output -passes=dce -print-after-all=false %s 2>&1 | count 0

; BEFORE:      ; *** IR Dump Before DCEPass on f ***
; BEFORE-NEXT: define void @f(i8 %x) {
; BEFORE-NEXT:   %dead = add i8 %x, 1
; AFTER:       ; *** IR Dump After DCEPass on f ***
; AFTER-NEXT:  define void @f(i8 %x) {
; AFTER-NEXT:    ret void
define void @f(i8 %x) {
  %dead = add i8 %x, 1
  ret void
}
