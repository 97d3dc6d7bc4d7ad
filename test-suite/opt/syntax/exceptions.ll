; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | opt -S | FileCheck %s

declare i32 @may_throw()
declare i32 @personality(...)

; CHECK-LABEL: define i32 @landing() personality ptr @personality {
; CHECK:         %result = invoke i32 @may_throw()
; CHECK-NEXT:      to label %fine unwind label %caught
; CHECK:         [[THROWN:%.*]] = landingpad { ptr, i32 }
; CHECK-NEXT:      cleanup
; CHECK-NEXT:      catch ptr null
; CHECK-NEXT:      filter [0 x ptr] zeroinitializer
; CHECK-NEXT:    resume { ptr, i32 } [[THROWN]]
define i32 @landing() personality ptr @personality {
  %result = invoke i32 @may_throw() to label %fine unwind label %caught
fine:
  ret i32 %result
caught:
  %thrown = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %thrown
}

; CHECK-LABEL: @funclets(
; CHECK:         [[SWITCH:%.*]] = catchswitch within none [label %handler] unwind label %tidy
; CHECK:         [[CATCH:%.*]] = catchpad within [[SWITCH]] [ptr null, i32 64]
; CHECK-NEXT:    catchret from [[CATCH]] to label %done
; CHECK:         [[CLEANUP:%.*]] = cleanuppad within none []
; CHECK-NEXT:    cleanupret from [[CLEANUP]] unwind to caller
define void @funclets() personality ptr @personality {
  %result = invoke i32 @may_throw() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %tidy
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done
tidy:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}
