; RUN: split-file %s %t
; RUN: not opt %t/itself.ll 2>&1 | FileCheck %s --check-prefix=ITSELF
; RUN: not opt %t/cycle.ll 2>&1 | FileCheck %s --check-prefix=CYCLE
; RUN: not opt %t/declared.ll 2>&1 | FileCheck %s --check-prefix=DECLARED
; RUN: not opt %t/weak.ll 2>&1 | FileCheck %s --check-prefix=WEAK

; ITSELF: :1:1: error: Aliases cannot form a cycle
; CYCLE: :2:1: error: Aliases cannot form a cycle
; DECLARED: :2:1: error: Alias must point to a definition
; WEAK: :3:1: error: Alias cannot point to an interposable alias

;--- itself.ll
@a = alias i8, ptr @a
;--- cycle.ll
@start = alias i8, ptr @a
@a = alias i8, getelementptr (i8, ptr @b, i64 1)
@b = alias i8, ptr @a
;--- declared.ll
declare void @f()
@a = alias void (), ptr @f
;--- weak.ll
@g = global i8 0
@a = weak alias i8, ptr @g
@b = alias i8, ptr @a
