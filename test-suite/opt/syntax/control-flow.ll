; Each block lists its predecessors in column 50, the last branch to it first.
; RUN: opt -S %s | FileCheck %s --strict-whitespace --match-full-lines

;      CHECK:entry:
; CHECK-NEXT:  switch i8 %key, label %done [
; CHECK-NEXT:    i8 0, label %loop
; CHECK-NEXT:    i8 -1, label %loop
; CHECK-NEXT:  ]
; CHECK-EMPTY:
; CHECK-NEXT:loop:                                             ; preds = %loop, %entry, %entry
; CHECK-NEXT:  %i = phi i8 [ %key, %entry ], [ %key, %entry ], [ %next, %loop ]
;      CHECK:orphan:                                           ; No predecessors!
; CHECK-NEXT:  unreachable
;      CHECK:done:                                             ; preds = %loop, %entry
define void @count(i8 %key) {
entry:
  switch i8 %key, label %done [ i8 0, label %loop  i8 255, label %loop ]
loop:
  %i = phi i8 [%key, %entry], [%key, %entry], [%next, %loop]
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, 9
  br i1 %again, label %loop, label %done
orphan:
  unreachable
done:
  ret void
}
