; Nodes are numbered in the order of their use. Equal ones are merged, and unused ones dropped.
; RUN: opt -S %s | FileCheck %s --implicit-check-not=unused

; CHECK-LABEL: @annotated(
; CHECK-NEXT:    load i8, ptr %p, align 1, !range [[RANGE:![0-9]+]], !mine [[OUTER:![0-9]+]]
; CHECK-NEXT:    load i8, ptr %p, align 1, !range [[RANGE]], !mine [[OUTER]]
; CHECK-NEXT:    ret void, !mine [[SELF:![0-9]+]]
define void @annotated(ptr %p) {
  %a = load i8, ptr %p, !mine !30, !range !10
  %b = load i8, ptr %p, !range !{i8 0, i8 9}, !mine !31
  ret void, !mine !40
}

; CHECK:     !list = !{!0}
; CHECK:     !0 = !{!"first", null}
; CHECK-DAG: [[RANGE]] = !{i8 0, i8 9}
; CHECK-DAG: [[OUTER]] = !{[[RANGE]]}
; CHECK-DAG: [[SELF]] = distinct !{[[SELF]]}
!list = !{!50}
!10 = !{i8 0, i8 9}
!11 = !{i8 0, i8 9}
!20 = !{!"unused"}
!30 = !{!10}
!31 = !{!11}
!40 = !{!40}
!50 = !{!"first", null}
