; A function goes through all the passes of one `function(...)` before the next function starts.
; RUN: opt -disable-output -opt-bisect-limit=-1 -passes=dce,dce %s 2>&1 \
; RUN:   | FileCheck %s -DSECOND=a -DTHIRD=b
; RUN: opt -disable-output -opt-bisect-limit=-1 '-passes=function(dce),function(dce)' %s 2>&1 \
; RUN:   | FileCheck %s -DSECOND=b -DTHIRD=a

; CHECK:      BISECT: running pass (1) DCEPass on a
; CHECK-NEXT: BISECT: running pass (2) DCEPass on [[SECOND]]
; CHECK-NEXT: BISECT: running pass (3) DCEPass on [[THIRD]]
; CHECK-NEXT: BISECT: running pass (4) DCEPass on b
; CHECK-NOT:  BISECT
define void @a() {
  ret void
}

define void @b() {
  ret void
}
