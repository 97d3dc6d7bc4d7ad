; A call goes only if it writes nothing, throws nothing and is sure to return.
; RUN: opt -S -passes=dce %s | FileCheck %s

declare i32 @unknown()
declare i32 @reader() memory(read) nounwind willreturn
declare i32 @may_loop() memory(none) nounwind
declare i32 @may_throw() memory(none) willreturn
declare i32 @writer() memory(inaccessiblemem: write) nounwind willreturn

; CHECK-LABEL: define void @calls(
; CHECK-NEXT:    %a = call i32 @unknown()
; CHECK-NEXT:    %c = call i32 @may_loop()
; CHECK-NEXT:    %d = call i32 @may_throw()
; CHECK-NEXT:    %e = call i32 @writer()
; CHECK-NEXT:    %g = call i32 @reader() [ "opaque"() ]
; CHECK-NEXT:    ret void
define void @calls() {
  %a = call i32 @unknown()
  %b = call i32 @reader()
  %c = call i32 @may_loop()
  %d = call i32 @may_throw()
  %e = call i32 @writer()
  %f = call i32 @may_loop() willreturn
  %g = call i32 @reader() [ "opaque"() ]
  ret void
}
