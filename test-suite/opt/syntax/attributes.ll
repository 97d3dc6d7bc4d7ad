; Attributes are sorted, and equal sets share one group however they were written.
; RUN: opt -S %s | FileCheck %s

; CHECK:      ; Function Attrs: noinline nounwind memory(argmem: read)
; CHECK-NEXT: declare void @inline() #[[SHARED:[0-9]+]]
; CHECK:      declare void @grouped() #[[SHARED]]
declare void @inline() "b"="2" nounwind readonly argmemonly "a" noinline
declare void @grouped() #7 #3

; CHECK: declare noundef range(i8 -2, 5) i8 @parameters(ptr noalias nocapture byval(i64) align 8 dereferenceable(16), float nofpclass(nan pinf))
declare range(i8 254, 5) noundef i8 @parameters(ptr dereferenceable(16) align(8) byval(i64) nocapture noalias, float nofpclass(pinf snan qnan))

; CHECK:      attributes #[[SHARED]] = { noinline nounwind memory(argmem: read) "a" "b"="2" }
; CHECK-NOT:  attributes
attributes #3 = { memory(argmem: read) "a" noinline }
attributes #7 = { nounwind "b"="2" }
attributes #9 = { cold }
