; RUN: opt -S -passes=dce -opt-bisect-limit=0 %s 2>/dev/null | FileCheck %s --check-prefixes=CHECK,FIRST,SECOND
; RUN: opt -S -passes=dce -opt-bisect-limit=1 %s 2>%t.log | FileCheck %s --check-prefixes=CHECK,SECOND
; RUN: opt -S -passes=dce -opt-bisect-limit=2 %s 2>/dev/null | FileCheck %s
; RUN: FileCheck %s --check-prefix=LOG < %t.log

; LOG:      BISECT: running pass (1) DCEPass on first
; LOG-NEXT: BISECT: NOT running pass (2) DCEPass on second

; CHECK-LABEL: @first(
; FIRST-NEXT:    %dead = add
; CHECK-NEXT:    ret void
define void @first(i8 %x) {
  %dead = add i8 %x, 1
  ret void
}

; CHECK-LABEL: @second(
; SECOND-NEXT:   %dead = add
; CHECK-NEXT:    ret void
define void @second(i8 %x) {
  %dead = add i8 %x, 2
  ret void
}
